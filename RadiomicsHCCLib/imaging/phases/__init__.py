"""Proposes what each volume shows, with a reason and a confidence."""
