"""Record formats: each decodes records into a batch, and may encode one."""
