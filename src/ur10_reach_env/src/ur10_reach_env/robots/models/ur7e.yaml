# The UR7e has the lengths, masses and limits of the UR5e.
like: ur5e
payload: 7.5
