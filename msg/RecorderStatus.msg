string take_id
string bag        # The bag's folder.
uint32 saved      # Every command up to this number is on disk, with its frames and verdict.
string error      # Why recording stopped, or empty.
