module Parse where

data Statement = Statement { name, left, right :: String }

parseProgram :: String -> [Statement]
parseProgram = statements . tokens
  where
    statements (n : _ : l : _ : r : rest) = Statement n l r : statements rest
    statements _ = []
    tokens "" = []
    tokens text = let (token, rest) = span (> ' ') text in token : tokens (drop 1 rest)
{-# NOINLINE parseProgram #-}
