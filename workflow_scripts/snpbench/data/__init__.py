"""Tables and a genome to checked variants, windows and splits."""
