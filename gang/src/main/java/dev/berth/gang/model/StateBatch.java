package dev.berth.gang.model;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import java.util.Set;

/**
 * What has changed in a dispatcher's durable state, which is a map of keys to lines of ASCII. No
 * key is in both parts. Immutable. Berth implements this; users only read it.
 */
public interface StateBatch {
  /** The entries to insert or replace, by key. */
  Map<String, String> puts();

  /** The keys to delete. */
  Set<String> deletes();

  /** Applies the batch to a store that is a map. */
  default void applyTo(Map<String, String> store) {
    requireNonNull(store, "store");
    deletes().forEach(store::remove);
    store.putAll(puts());
  }
}
