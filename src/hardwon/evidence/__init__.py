"""What a lesson has done: outcomes and strength, holdouts, and what is kept because of them."""
