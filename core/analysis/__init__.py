"""Experiments on a model: are its maps true, what does it rest on, and what does it need?"""
