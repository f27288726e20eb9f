"""The service that watches a yard's cameras."""
