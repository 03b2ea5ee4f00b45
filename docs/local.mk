dist_doc_DATA += docs/arrays.md
dist_doc_DATA += docs/hsa.md
dist_doc_DATA += docs/interop.md
dist_man_MANS = docs/man/ferry.1 docs/man/ferry-export.1
dist_doc_DATA += docs/architecture.md
dist_doc_DATA += docs/cpu-backend.md
dist_doc_DATA += docs/porting.md
dist_doc_DATA += docs/streams-and-memory.md
