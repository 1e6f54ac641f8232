CREATE VIRTUAL TABLE keywords USING fts5 (terms, tokenize = 'porter unicode61');
