package dev.berth.topology.internal;

import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.search.Scope;
import dev.berth.topology.Domain;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Nodes grouped into domains. Valid until a node is added, removed or relabelled. */
public final class Level {
  private final String name;
  private final int[] domainOfSlot;
  private final double span;
  private int known;
  private @Nullable Area union;
  private final List<Area> areas = new ArrayList<>();

  private record Nodes(String level, String name, List<String> nodes) implements Domain {
    Nodes {
      nodes = List.copyOf(nodes);
    }
  }

  /** A domain with the scope that searches it. */
  public static final class Area {
    private final Domain domain;
    private final Scope scope;

    Area(Domain domain, Scope scope) {
      this.domain = domain;
      this.scope = scope;
    }

    /** The whole cluster, without the list of its nodes. */
    public static Area everywhere() {
      return new Area(new Nodes(Domain.CLUSTER, Domain.CLUSTER, List.of()), Scope.all());
    }

    /** Some nodes, which need not be a whole domain of the level. */
    public static Area of(String level, List<String> nodes) {
      return new Area(new Nodes(level, "", nodes), Scope.of(nodes));
    }

    public Domain domain() {
      return domain;
    }

    public Scope scope() {
      return scope;
    }
  }

  /** Groups known nodes by a name for their domain, which is null for a node in none. */
  Level(String name, Ledger ledger, Function<NodeState, @Nullable String> domainOf) {
    this.name = name;
    domainOfSlot = new int[ledger.slotCount()];
    Map<String, Integer> ids = new LinkedHashMap<>();
    List<List<String>> members = new ArrayList<>();
    for (int slot = 0; slot < domainOfSlot.length; slot++) {
      NodeState node = ledger.at(slot);
      known += node.known() ? 1 : 0;
      String domain = node.known() ? domainOf.apply(node) : null;
      domainOfSlot[slot] =
          domain == null ? -1 : ids.computeIfAbsent(domain, unused -> members.size());
      if (domainOfSlot[slot] == members.size()) {
        members.add(new ArrayList<>());
      }
      if (domain != null) {
        members.get(domainOfSlot[slot]).add(node.name());
      }
    }
    ids.forEach(
        (domain, id) -> {
          Domain described = new Nodes(name, domain, members.get(id));
          areas.add(
              new Area(
                  described,
                  name.equals(Domain.CLUSTER) ? Scope.all() : Scope.of(described.nodes())));
        });
    span = members.stream().mapToInt(List::size).average().orElse(0);
  }

  public String name() {
    return name;
  }

  /** All the nodes that are in some domain. */
  public Area union() {
    if (union == null) {
      List<String> nodes = areas.stream().flatMap(area -> area.domain().nodes().stream()).toList();
      union =
          !nodes.isEmpty() && nodes.size() == known
              ? Area.everywhere()
              : Area.of(Domain.CLUSTER, nodes);
    }
    return union;
  }

  public List<Area> areas() {
    return areas;
  }

  /** Returns the position in {@link #areas} of a slot's domain, or -1. */
  public int areaOf(int slot) {
    return slot >= 0 && slot < domainOfSlot.length ? domainOfSlot[slot] : -1;
  }

  /** The mean number of nodes in a domain. Smaller is tighter. */
  public double span() {
    return span;
  }
}
