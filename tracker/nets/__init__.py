"""The torch networks. Only training and the GPU back ends import this package."""
