"""Models of Keras: what its objects compute, and which of the user's methods it traces."""
