errand_sources += files('attach.c', 'board.c', 'checkpoint.c', 'db.c', 'drift.c', 'file.c',
  'fingerprint.c', 'follow.c', 'holder.c', 'inode.c', 'location.c', 'log.c', 'side_files.c',
  'soundness.c', 'space.c', 'statements.c', 'suspension.c', 'transaction.c', 'users.c')
