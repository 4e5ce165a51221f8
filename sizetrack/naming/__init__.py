"""What file names say of a build's series, order and platform. Nothing here reads a file."""
