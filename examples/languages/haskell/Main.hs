import Check
import Parse
import System.Directory (doesFileExist)
import System.Environment (getArgs)

main :: IO ()
main = do
  program <- parseProgram <$> (readFile . head =<< getArgs)
  putStrLn ("; " ++ show (checkNames program) ++ " unknown")
  _ <- doesFileExist "/proc/phasewatch/emit"
  mapM_ (\(Statement n l r) -> putStrLn ("add " ++ n ++ ", " ++ l ++ ", " ++ r)) program
