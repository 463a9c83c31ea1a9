package dev.berth.topology;

import java.util.List;
import java.util.Optional;
import org.immutables.value.Value;

/**
 * A piece of hardware in a {@link CellConfig}, like an entry of HiveD's {@code physicalCells}. A
 * node's address is its name and a card's is its index. Below a node, children that are left out
 * are generated, with cards numbered from 0. Immutable.
 */
@Value.Immutable
public abstract class PhysicalCell {
  PhysicalCell() {}

  /** Returns a cell of a type. A top cell needs one; a child's is implied. */
  public static PhysicalCell ofType(String type) {
    return ImmutablePhysicalCell.builder().type(type).build();
  }

  /** Returns a child cell with an address. */
  public static PhysicalCell at(String address) {
    return ImmutablePhysicalCell.builder().address(address).build();
  }

  /** Returns a child cell that needs no address. */
  public static PhysicalCell of(PhysicalCell... children) {
    return ImmutablePhysicalCell.builder().addChildren(children).build();
  }

  public abstract Optional<String> type();

  public abstract Optional<String> address();

  /** The name by which a tenant can own this very cell. */
  public abstract Optional<String> pinnedId();

  public abstract List<PhysicalCell> children();

  public abstract PhysicalCell withType(String type);

  public abstract PhysicalCell withAddress(String address);

  public abstract PhysicalCell withPinnedId(String id);

  public abstract PhysicalCell withChildren(PhysicalCell... children);

  public abstract PhysicalCell withChildren(Iterable<? extends PhysicalCell> children);
}
