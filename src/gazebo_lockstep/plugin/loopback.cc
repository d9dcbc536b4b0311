// Preloaded into gzserver and gzclient, which bind every port to all interfaces whatever GAZEBO_IP says.
// GAZEBO_IP_WHITE_LIST is not enough: it acts after accept(), and not at all on ignition-transport's UDP ports.
// tools/on_loopback preloads it into ROS's C++ nodes.

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

extern "C" int bind(int fd, const sockaddr *address, socklen_t size) noexcept {
  if (address->sa_family != AF_INET) return syscall(SYS_bind, fd, address, size);
  sockaddr_in local = *reinterpret_cast<const sockaddr_in *>(address);
  int type = 0;
  socklen_t typeSize = sizeof type;
  getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &typeSize);
  // Discovery is multicast, which a socket bound to 127.0.0.1 would miss, so that one is tied to the device instead.
  const bool tied = type == SOCK_DGRAM && setsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, "lo", sizeof "lo") == 0;
  if (!tied) local.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  return syscall(SYS_bind, fd, &local, sizeof local);
}
