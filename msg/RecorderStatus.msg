string take_id
string bag        # The bag's folder.
uint32 saved      # Every command up to this number is on disk, with its frames and verdict.
uint32 undos      # So far in this take. Each one lowers `saved`.
string warning    # Such as low disk space, or empty.
string error      # Why recording stopped, or empty.
