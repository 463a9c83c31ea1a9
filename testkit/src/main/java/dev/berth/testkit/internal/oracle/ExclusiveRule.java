package dev.berth.testkit.internal.oracle;

import static dev.berth.testkit.internal.oracle.Assertions.require;

import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.plugin.NodeView;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.topology.Chain;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The domains that an exclusive gang has to itself. It knows levels from a node upwards. */
public final class ExclusiveRule {
  private ExclusiveRule() {}

  /** Throws if a start shares an exclusive domain. Two tenants' guaranteed gangs may. */
  public static void check(DispatchTrace trace) {
    for (int i = 0; i < trace.actions().size(); i++) {
      if (trace.actions().get(i) instanceof Action.Start start) {
        check(trace, start, i);
      }
    }
  }

  private static void check(DispatchTrace trace, Action.Start start, int steps) {
    Gang gang = trace.gang(start.gang());
    for (Gang other : trace.gangs().values()) {
      if (other.equals(gang) || (gang.exclusive().isEmpty() && other.exclusive().isEmpty())) {
        continue;
      }
      boolean ownersOfCells =
          trace.isGuaranteed(gang, steps)
              && trace.isGuaranteed(other, steps)
              && !gang.tenant().equals(other.tenant());
      // Its own level binds a cell's owner too.
      Gang binding = ownersOfCells ? gang : other;
      for (Placement there : trace.onNodes(other, steps)) {
        require(
            start.placements().stream()
                .noneMatch(here -> keepsApart(trace, gang, here, binding, there)),
            () -> start + " shares an exclusive domain with " + there);
      }
    }
  }

  static boolean keepsApart(
      DispatchTrace trace, Gang one, Placement here, Gang other, Placement there) {
    return Stream.of(one, other)
        .flatMap(gang -> gang.exclusive().stream())
        .flatMap(level -> domainOf(trace, level, here.node()).stream())
        .anyMatch(node -> node.name().equals(there.node()));
  }

  /** The nodes that share a domain with this one, itself included, or none if it is in none. */
  static List<Node> domainOf(DispatchTrace trace, String level, String node) {
    Optional<String> domain = nameOf(trace, level, trace.node(node));
    return trace.after().nodes().stream()
        .map(NodeView::node)
        .filter(other -> domain.isPresent() && domain.equals(nameOf(trace, level, other)))
        .toList();
  }

  private static Optional<String> nameOf(DispatchTrace trace, String level, Node node) {
    if (level.equals("node")) {
      return Optional.of(node.name());
    }
    for (Chain chain : trace.cells().chains()) {
      int type = chain.types().indexOf(level);
      int position = chain.nodes().indexOf(node.name());
      if (type >= chain.nodeLevel() && position >= 0) {
        int nodes = chain.sizes().get(type) / chain.sizes().get(chain.nodeLevel());
        return Optional.of(chain.name() + "/" + position / nodes);
      }
    }
    return Optional.ofNullable(node.labels().get(level));
  }
}
