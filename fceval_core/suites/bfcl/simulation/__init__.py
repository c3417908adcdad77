"""BFCL's simulators, which execute a conversation's calls, kept in processes of their own."""
