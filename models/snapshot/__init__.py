"""The learnt model, its stored form, and the kernel that applies it."""
