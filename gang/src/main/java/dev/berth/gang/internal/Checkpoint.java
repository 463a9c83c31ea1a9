package dev.berth.gang.internal;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Saved state from outside the ledger, which a transaction does not undo. */
final class Checkpoint {
  private final List<Runnable> restorers = new ArrayList<>();

  @SuppressWarnings("NullAway") // The setter gets back what it gave, null or not.
  <T> void value(@Nullable T value, Consumer<T> setter) {
    restorers.add(() -> setter.accept(value));
  }

  <T> void elements(Collection<T> collection) {
    List<T> copy = new ArrayList<>(collection);
    restorers.add(
        () -> {
          collection.clear();
          collection.addAll(copy);
        });
  }

  <K, V> void entries(Map<K, V> map) {
    Map<K, V> copy = new LinkedHashMap<>(map);
    restorers.add(
        () -> {
          map.clear();
          map.putAll(copy);
        });
  }

  void restore() {
    restorers.forEach(Runnable::run);
  }
}
