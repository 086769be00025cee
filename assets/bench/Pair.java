package org.javatuples;

/** A stand-in for as much of javatuples as MultiPL-E's tasks use. */
public record Pair<A, B>(A getValue0, B getValue1) {
    public static <A, B> Pair<A, B> with(A first, B second) {
        return new Pair<>(first, second);
    }
}
