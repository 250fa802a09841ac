"""The web server: its routes, its sockets, and who may reach them."""
