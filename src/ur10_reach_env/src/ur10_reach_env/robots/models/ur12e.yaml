# The UR12e has the lengths, masses and limits of the UR10e.
like: ur10e
payload: 12.5
