"""What `remember`, `review` and `status` do."""
