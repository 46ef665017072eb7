"""Rotas, time clocks and pay for care homes."""
