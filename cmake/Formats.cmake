# The libraries behind image formats.
