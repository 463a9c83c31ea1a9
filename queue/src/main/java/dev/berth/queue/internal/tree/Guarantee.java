package dev.berth.queue.internal.tree;

import com.google.common.collect.Iterables;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The guarantee of one queue, as it applies to the pods of one leaf at or below it. */
public record Guarantee(QueueNode queue, Resources amounts, List<Resource> names) {
  Guarantee(QueueNode queue, Resources amounts) {
    this(queue, amounts, amounts.names());
  }

  /** Whether these pods take any resource that the guarantee lists. */
  public boolean concerns(Resources cost) {
    for (Resource name : names) {
      if (cost.get(name) > 0) {
        return true;
      }
    }
    return false;
  }

  /** The listed resources that these pods take. */
  public List<Resource> namesIn(Resources cost) {
    return names.size() == 1 && concerns(cost)
        ? names
        : names.stream().filter(name -> cost.get(name) > 0).toList();
  }

  /** Whether the queue would be within its guarantee, in all that they take, with these pods. */
  public boolean covers(Resources cost) {
    for (Resource name : names) {
      if (cost.get(name) > Math.max(0, unused(name))) {
        return false;
      }
    }
    return concerns(cost);
  }

  /** Whether some listed resource has this much left, and any at all. */
  public boolean hasRoom(Resources wanted, Resources discount) {
    for (Resource name : names) {
      if (Math.max(1, wanted.get(name)) <= unused(name) + discount.get(name)) {
        return true;
      }
    }
    return false;
  }

  public boolean listsModels() {
    return Iterables.any(amounts.extendedNames(), Cards::isModel);
  }

  /** The name under which it guarantees cards of a model, or null if it does not. */
  public @Nullable Resource nameFor(Resource model) {
    return amounts.has(model) ? model : amounts.has(Resource.GPU) ? Resource.GPU : null;
  }

  public boolean mayBorrow(Resource model) {
    Resource name = nameFor(model);
    return name == null || unused(name) < 0;
  }

  /** Negative while the queue borrows. */
  public long unused(Resource name) {
    return amounts.get(name) - queue.staying().get(name);
  }

  /**
   * Returns the one of some resources by which pods are judged: cards, or else that of which they
   * take the most for the guarantee's size.
   */
  public Resource deciding(List<Resource> choices, Resources cost) {
    if (choices.contains(Resource.GPU)) {
      return Resource.GPU;
    }
    return choices.stream()
        .filter(Cards::isModel)
        .findFirst()
        .orElseGet(() -> dominant(choices, cost));
  }

  /** Returns the one of which pods take the most for the guarantee's size. */
  public Resource dominant(List<Resource> choices, Resources cost) {
    return Collections.max(
        choices,
        Comparator.comparingDouble(name -> (double) cost.get(name) / (double) amounts.get(name)));
  }
}
