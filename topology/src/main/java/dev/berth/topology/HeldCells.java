package dev.berth.topology;

import static dev.berth.core.internal.text.Arguments.requireNoNulls;
import static java.util.Objects.requireNonNull;

import java.util.Map;
import org.immutables.value.Value;

/** The cells that one guaranteed pod holds, as its placement record names them. Immutable. */
@Value.Immutable
public abstract class HeldCells {
  HeldCells() {}

  /** Takes, for each of the pod's cards, the type of the cell that it is charged to. */
  public static HeldCells of(String tenant, String node, Map<Integer, String> cellTypes) {
    requireNonNull(tenant, "tenant");
    requireNonNull(node, "node");
    requireNoNulls(cellTypes, "cellTypes");
    return ImmutableHeldCells.builder().tenant(tenant).node(node).cellTypes(cellTypes).build();
  }

  public abstract String tenant();

  public abstract String node();

  public abstract Map<Integer, String> cellTypes();
}
