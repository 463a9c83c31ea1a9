package dev.berth.topology;

import dev.berth.core.model.Resource;
import java.util.List;

/**
 * What nodes really have left for their cards once daemon and foreign pods are counted.
 *
 * @param findings the problems, one for each node and resource, ordered by those
 * @param safeSkus for each card type, the most cpu and memory that every card can be promised
 */
public record Audit(List<Finding> findings, List<SafeSku> safeSkus) {
  public Audit {
    findings = List.copyOf(findings);
    safeSkus = List.copyOf(safeSkus);
  }

  /**
   * A node has less of a resource than its cells promise.
   *
   * @param deficit what is missing, in the resource's unit
   * @param strandedGpus the cards that are missing, or cannot be used with their SKU
   * @param tenants those who may be given this node, by name
   */
  public record Finding(
      String node,
      Resource resource,
      long deficit,
      int strandedGpus,
      List<String> tenants,
      String message) {
    public Finding {
      tenants = List.copyOf(tenants);
    }
  }

  /**
   * The largest amount for each card that strands none.
   *
   * @param cardType a leaf type, or for nodes in no cell a card model or {@code unnamed}
   * @param limitingNode the node with the least for each card, the first by name among equals
   */
  public record SafeSku(String cardType, Resource resource, long perGpu, String limitingNode) {}
}
