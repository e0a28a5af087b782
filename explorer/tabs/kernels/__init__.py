"""The Kernels tab: what each task depends on."""
