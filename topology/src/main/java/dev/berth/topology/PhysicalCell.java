package dev.berth.topology;

import static dev.berth.core.internal.text.Arguments.checkedList;
import static dev.berth.core.internal.text.Arguments.requireNoNulls;
import static java.util.Objects.requireNonNull;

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
    requireNoNulls(children, "children");
    return ImmutablePhysicalCell.builder().addChildren(children).build();
  }

  public abstract Optional<String> type();

  public abstract Optional<String> address();

  /** The name by which a tenant can own this very cell. */
  public abstract Optional<String> pinnedId();

  public abstract List<PhysicalCell> children();

  /** A node's layout, if it has links that the children do not show. */
  abstract Optional<CardLayout> unevenLayout();

  public PhysicalCell withType(String type) {
    return ImmutablePhysicalCell.builder().from(this).type(type).build();
  }

  public PhysicalCell withAddress(String address) {
    return ImmutablePhysicalCell.builder().from(this).address(address).build();
  }

  public PhysicalCell withPinnedId(String id) {
    requireNonNull(id, "id");
    return ImmutablePhysicalCell.builder().from(this).pinnedId(id).build();
  }

  public PhysicalCell withChildren(PhysicalCell... children) {
    requireNoNulls(children, "children");
    return withChildren(List.of(children));
  }

  public PhysicalCell withChildren(Iterable<? extends PhysicalCell> children) {
    return ImmutablePhysicalCell.builder()
        .from(this)
        .children(checkedList(children, "children"))
        .build();
  }
}
