"""Naming the appliances in a new recording with a trained entry."""
