module Check where

import Parse

rechecks :: Int
rechecks = 0

data Names = None | Names !Names !Int !Names

hash :: String -> Int
hash = foldl (\sofar letter -> (sofar + fromEnum letter) * 6364136223846793005) 0

add :: Int -> Names -> Names
add key None = Names None key None
add key (Names low own high)
  | key < own = Names (add key low) own high
  | otherwise = Names low own (add key high)

isUnknown :: Names -> Int -> Int
isUnknown None _ = 1
isUnknown (Names low own high) key
  | key == own = 0
  | otherwise = isUnknown (if key < own then low else high) key

checkNames :: [Statement] -> Int
checkNames program = go None 0 program
  where
    go known unknown [] = unknown + sum (map (isUnknown known . hash . name) (take rechecks (cycle program)))
    go known unknown (Statement n l r : rest) =
      let more = unknown + isUnknown known (hash l) + isUnknown known (hash r)
       in more `seq` go (add (hash n) known) more rest
{-# NOINLINE checkNames #-}
