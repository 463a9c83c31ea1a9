package dev.berth.topology;

import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Resources;
import java.util.List;
import java.util.Map;
import org.immutables.value.Value;

/**
 * All top cells of one type, and what tenants own of them. Levels and cells are numbered as in
 * {@link BuddyAllocator}: level 0 is a card. Immutable.
 */
@Value.Immutable
public abstract class Chain {
  /** A tenant's right to some cells of a level, whichever are free. Users only read it. */
  public interface Quota {
    String tenant();

    int level();

    /** How many cells. */
    int count();
  }

  /** One particular cell that a tenant owns for good. Users only read it. */
  public interface Pin {
    /** Its {@link PhysicalCell#pinnedId}. */
    String id();

    String tenant();

    int level();

    /** Its position among the cells of its level, from 0 at the left. */
    int index();
  }

  Chain() {}

  /** The type of each level, from the card to the top. */
  public abstract List<String> types();

  /** The cards in a cell of each level. */
  public abstract List<Integer> sizes();

  /** The level whose cells are nodes. */
  public abstract int nodeLevel();

  /** The nodes' names, left to right. */
  public abstract List<String> nodes();

  /** For each node, the indices of its cards in this chain, left to right. */
  public abstract List<List<Integer>> cards();

  /** By a node's name, its {@link CardLayout#unevenLevels}, if it has any. */
  @Value.Default
  public Map<String, List<List<GpuSet>>> unevenLevels() {
    return Map.of();
  }

  /** The cpu, memory and other resources that go with each card. Empty if none is declared. */
  public abstract Resources sku();

  /** What tenants own of this chain, pins aside. */
  public abstract List<Quota> quotas();

  public abstract List<Pin> pins();

  /** The top type. */
  public final String name() {
    return types().get(types().size() - 1);
  }

  /** The leaf type. */
  public final String cardType() {
    return types().get(0);
  }
}
