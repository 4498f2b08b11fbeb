package known;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Stacks of known shapes. Usage: Known LIBRARY MILLISECONDS PART... */
public class Known {
    public static volatile long sink;

    static long spin(long rounds) {
        long state = sink;
        for (long i = 0; i < rounds; i++) state = state * 6364136223846793005L + (state >>> 7);
        return state;
    }

    static long inner() {
        return spin(20000);
    }

    static long outer() {
        return inner() + 1;
    }

    static int recurse(int depth) {
        return depth < 2 ? depth : recurse(depth - 1) + recurse(depth - 2);
    }

    static native void throughC();

    static void calledBack() {
        sink = outer();
    }

    /** A bit of everything: collections, lambdas, strings, interfaces, exceptions and garbage. */
    static void library() {
        Map<String, List<Integer>> groups = new HashMap<>();
        for (int i = 0; i < 2000; i++)
            groups.computeIfAbsent("key" + i % 97, key -> new ArrayList<>()).add(i * 7919 % 1009);
        String text = groups.values().stream().flatMap(List::stream).sorted().map(String::valueOf)
                .collect(Collectors.joining(","));
        try {
            sink = Integer.parseInt(text.replaceAll("1[0-4],", ""));
        } catch (NumberFormatException expected) {
            sink = text.hashCode();
        }
    }

    public static class Left implements Runnable {
        public void run() {
            for (int i = 0; i < 3000000; i++) sink = i * 3;
        }
    }

    public static class Right implements Runnable {
        public void run() {
            for (int i = 0; i < 3000000; i++) sink = i * 5;
        }
    }

    /** A class of its own each time, which is compiled anew and then unloaded. */
    static Runnable load(String name) throws Exception {
        byte[] bytes = Known.class.getResourceAsStream("Known$" + name + ".class").readAllBytes();
        return (Runnable) new ClassLoader() {
            Class<?> define() { return defineClass(null, bytes, 0, bytes.length); }
        }.define().getConstructor().newInstance();
    }

    static void reload() throws Exception {
        load("Left").run();
        System.gc();
        load("Right").run();
        System.gc();
    }

    static void measured(String part) throws Exception {
        switch (part) {
        case "chain": sink = outer(); break;
        case "calls": sink = recurse(18); break;
        case "native": throughC(); break;
        case "library": library(); break;
        case "reload": reload(); break;
        case "sleep": Thread.sleep(20); break;
        default: throw new IllegalArgumentException(part);
        }
    }

    public static void main(String[] words) throws Exception {
        System.load(words[0]);
        System.out.println("ready");
        for (int i = 2; i < words.length; i++) {
            long end = System.nanoTime() + Long.parseLong(words[1]) * 1000000;
            long rounds = 0;
            for (; System.nanoTime() < end; rounds++) measured(words[i]);
            System.out.print(rounds);
            System.out.println(" rounds");
        }
    }
}
