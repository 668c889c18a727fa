# The optional OpenGL module, and the examples.
