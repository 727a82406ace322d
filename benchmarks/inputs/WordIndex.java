import java.nio.file.*;
import java.util.*;
import java.util.regex.*;
import java.util.stream.*;

/** An index of the words in a text. */
public class WordIndex {
    record Place(int line, int column) {}

    private final Map<String, List<Place>> places = new TreeMap<>();

    void read(List<String> lines) {
        Pattern word = Pattern.compile("\\w+");
        IntStream.range(0, lines.size()).forEach(line -> word.matcher(lines.get(line)).results().forEach(
            found -> places.computeIfAbsent(found.group(), key -> new ArrayList<>()).add(new Place(line, found.start()))));
    }

    Map<Integer, Set<String>> byFrequency() {
        return places.keySet().stream().collect(Collectors.groupingBy(
            word -> places.get(word).size(), TreeMap::new, Collectors.toSet()));
    }

    public static void main(String[] arguments) throws Exception {
        var index = new WordIndex();
        index.read(Files.readAllLines(Path.of(arguments[0])));
        index.byFrequency().forEach((count, words) -> System.out.println(count + ": " + String.join(" ", words)));
    }
}
