"""Parameter contribution (Scholte, Losch et al., appendix A): what each task depends on."""
