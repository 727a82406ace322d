/** HotSpot compiles no method of over 8,000 bytes. The build fills `scan` up to below or above that. */
public class Lexer {
    static int scan(byte[] text, int hash) {
        if (text.length == 0) { /* RARE CASES */ }
        for (byte each : text) hash = hash * 31 + each;
        return hash;
    }

    public static void main(String[] arguments) {
        int hash = 1;
        byte[] text = new byte[2000];
        for (int file = 0; file < 10000; file++) hash = scan(text, hash);
        System.out.println(hash);
    }
}
