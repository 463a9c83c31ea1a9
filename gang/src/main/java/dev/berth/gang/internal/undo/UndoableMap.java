package dev.berth.gang.internal.undo;

import com.google.common.collect.AbstractIterator;
import dev.berth.core.internal.ledger.Ledger;
import java.util.AbstractCollection;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A map in insertion order that rolls back with the ledger. An entry whose removal is undone gets
 * its old position back, which a {@code LinkedHashMap} cannot do.
 */
public final class UndoableMap<K, V> {
  private static final class Link<V> {
    final V value;
    @Nullable Link<V> previous;
    @Nullable Link<V> next;

    Link(V value) {
      this.value = value;
    }
  }

  private final Ledger ledger;
  private final Map<K, Link<V>> links = new HashMap<>(2);
  private @Nullable Link<V> first;
  private @Nullable Link<V> last;

  public UndoableMap(Ledger ledger) {
    this.ledger = ledger;
  }

  public @Nullable V get(K key) {
    Link<V> link = links.get(key);
    return link == null ? null : link.value;
  }

  public boolean containsKey(K key) {
    return links.containsKey(key);
  }

  public int size() {
    return links.size();
  }

  /** Puts an entry last, in place of any with its key. */
  public void put(K key, V value) {
    remove(key);
    Link<V> link = new Link<>(value);
    link.previous = last;
    ledger.onRollback(() -> unlink(key, link));
    link(key, link);
  }

  /** Returns the value that the key had, if any. */
  public @Nullable V remove(K key) {
    Link<V> link = links.get(key);
    if (link == null) {
      return null;
    }
    ledger.onRollback(() -> link(key, link));
    unlink(key, link);
    return link.value;
  }

  /** A copy, in no order that an answer may depend on. */
  public List<K> keys() {
    return List.copyOf(links.keySet());
  }

  public void clear() {
    if (first != null) {
      keys().forEach(this::remove);
    }
  }

  /** Read-only, and valid until the map changes. */
  public Collection<V> values() {
    return first == null
        ? List.of()
        : new AbstractCollection<>() {
          @Override
          public Iterator<V> iterator() {
            return new AbstractIterator<>() {
              private @Nullable Link<V> upcoming = first;

              @Override
              protected @Nullable V computeNext() {
                Link<V> link = upcoming;
                if (link == null) {
                  return endOfData();
                }
                upcoming = link.next;
                return link.value;
              }
            };
          }

          @Override
          public int size() {
            return links.size();
          }
        };
  }

  // A removed link remembers its neighbours, and undo runs in reverse, so they are there again.
  private void link(K key, Link<V> link) {
    links.put(key, link);
    join(link.previous, link);
    join(link, link.next);
  }

  private void unlink(K key, Link<V> link) {
    links.remove(key);
    join(link.previous, link.next);
  }

  private void join(@Nullable Link<V> left, @Nullable Link<V> right) {
    if (left == null) {
      first = right;
    } else {
      left.next = right;
    }
    if (right == null) {
      last = left;
    } else {
      right.previous = left;
    }
  }
}
