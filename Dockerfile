FROM debian:12
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates make python3-venv
WORKDIR /ur10-rl
COPY . .
# The image needs no CUDA.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN make setup
ENTRYPOINT ["bash", "-c", "source catkin_ws/devel/setup.bash && exec \"$@\"", "--"]
CMD ["bash"]
