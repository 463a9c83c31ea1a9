package dev.berth.queue;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.berth.core.internal.text.Arguments.checkedList;
import static dev.berth.core.internal.text.Arguments.requireNoNulls;
import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.immutables.value.Value;

/** A kind of node that an autoscaler can add. Immutable. */
@Value.Immutable
public abstract class NodeTemplate {
  /** The most nodes of one template that a proposal may have. */
  public static final int MAX_COUNT = 10_000;

  NodeTemplate() {}

  /**
   * Returns a template of up to so many copies of a node, named after it. Its labels put them in
   * those domains, whether or not other nodes are there already.
   */
  public static NodeTemplate of(Node node, int maxCount) {
    return ImmutableNodeTemplate.builder().node(node).maxCount(maxCount).build();
  }

  /** What each new node is like. Its name is the template's. */
  public abstract Node node();

  /** How many more nodes of this kind can be had. */
  public abstract int maxCount();

  /** The pods that run on each new node before any other. */
  public abstract List<Pod> daemons();

  /** By label, how many new nodes share each new value of it. */
  public abstract Map<String, Integer> newDomains();

  public NodeTemplate withDaemons(Pod... daemons) {
    requireNoNulls(daemons, "daemons");
    return withDaemons(List.of(daemons));
  }

  public NodeTemplate withDaemons(Iterable<? extends Pod> daemons) {
    return ImmutableNodeTemplate.builder()
        .from(this)
        .daemons(checkedList(daemons, "daemons"))
        .build();
  }

  /** Returns a template whose nodes come in new domains of a label, such as racks, of this size. */
  public final NodeTemplate inNewDomains(String label, int nodesEach) {
    requireNonNull(label, "label");
    Map<String, Integer> domains = new LinkedHashMap<>(newDomains());
    domains.put(label, nodesEach);
    return ImmutableNodeTemplate.builder().from(this).newDomains(domains).build();
  }

  @Value.Check
  void check() {
    String name = node().name();
    checkArgument(
        maxCount() >= 0 && maxCount() <= MAX_COUNT,
        "template \"%s\": maxCount is %s; use 0 to %s",
        name,
        maxCount(),
        MAX_COUNT);
    newDomains()
        .forEach(
            (label, size) ->
                checkArgument(
                    size >= 1 && size <= MAX_COUNT,
                    "template \"%s\": a new %s has %s nodes; use 1 to %s",
                    name,
                    label,
                    size,
                    MAX_COUNT));
  }
}
