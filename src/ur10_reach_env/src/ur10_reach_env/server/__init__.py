"""The robot server, which offers one arm over gRPC, and the manager that starts such servers."""
