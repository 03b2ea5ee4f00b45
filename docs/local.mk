dist_doc_DATA += docs/arrays.md
