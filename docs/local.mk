dist_doc_DATA += docs/architecture.md
dist_doc_DATA += docs/arrays.md
dist_doc_DATA += docs/cpu-backend.md
dist_doc_DATA += docs/files.md
dist_doc_DATA += docs/hsa.md
dist_doc_DATA += docs/interop.md
dist_doc_DATA += docs/interpreter.md
dist_doc_DATA += docs/kernels.md
dist_doc_DATA += docs/limits.md
dist_doc_DATA += docs/modules.md
dist_doc_DATA += docs/performance.md
dist_doc_DATA += docs/performance.svg
dist_doc_DATA += docs/porting.md
dist_doc_DATA += docs/streams-and-memory.md
dist_doc_DATA += docs/testing.md
dist_doc_DATA += docs/transfers.md

dist_man_MANS = docs/man/ferry.1 docs/man/ferry-export.1
