-- Schema 2 adds the kernels that users write.

-- `template_hash` is that of the kernel's trials. The row with the greatest id is the latest of its
-- name and subject: the built-in operator that it implements, or the hash in its workloads' text.
CREATE TABLE authored_kernels (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  template_hash TEXT NOT NULL UNIQUE,
  name TEXT NOT NULL,
  subject TEXT NOT NULL,
  definition TEXT NOT NULL REFERENCES artifacts,  -- A hone.v1.KernelDefinition.
  allowed INTEGER NOT NULL CHECK (allowed IN (0, 1))  -- To be served for a built-in operator.
) STRICT;

CREATE INDEX authored_kernels_by_subject ON authored_kernels (subject, name, id);

-- What a job came with, for it to be resumed.
CREATE TABLE job_kernels (
  job INTEGER NOT NULL REFERENCES jobs,
  definition TEXT NOT NULL REFERENCES artifacts,
  PRIMARY KEY (job, definition)
) STRICT;
