"""The source of the machine code. Running these functions writes LLVM's instructions.

Only the compiling process imports this package.
"""
