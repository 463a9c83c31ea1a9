package dev.berth.cli;

import dev.berth.dump.internal.Dump;
import dev.berth.formats.config.Policy;
import dev.berth.formats.internal.text.JsonText;
import dev.berth.kubernetes.internal.report.JsonViews;
import dev.berth.topology.Audit;
import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
    name = "audit",
    description = "Checks cells and SKUs against what a dumped cluster's nodes really have left.",
    sortOptions = false)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class AuditCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;
  @Mixin private DumpOptions options;

  @Override
  public Integer call() {
    Policy policy = options.policy();
    Dump dump = options.dump(policy);
    Audit audit = dump.dispatcher(policy).audit();
    DumpOptions.warnOfLack(dump, policy, spec);
    PrintWriter out = spec.commandLine().getOut();
    if (options.json) {
      Map<String, Object> json = new LinkedHashMap<>();
      json.put("cluster", DumpOptions.summaryJson(dump));
      json.putAll(JsonViews.audit(audit));
      JsonText.print(out, json);
    } else {
      out.println(DumpOptions.summary(dump));
      print(audit, dump.hasCells(policy), out);
    }
    return audit.findings().isEmpty() ? 0 : 1;
  }

  private static void print(Audit audit, boolean hasCells, PrintWriter out) {
    if (audit.findings().isEmpty()) {
      out.println(hasCells ? "No problems" : "No cells to check; give a --policy that has some");
    } else {
      out.println(DumpOptions.count(audit.findings().size(), "problem") + ":");
    }
    for (Audit.Finding finding : audit.findings()) {
      String tenants =
          finding.tenants().isEmpty()
              ? ""
              : " (affects " + String.join(", ", finding.tenants()) + ")";
      out.println("  " + finding.message() + tenants);
    }
    if (!audit.safeSkus().isEmpty()) {
      out.println("Safe for each card:");
    }
    for (Audit.SafeSku sku : audit.safeSkus()) {
      out.println(
          "  %s: %s %s, limited by %s"
              .formatted(
                  sku.cardType(),
                  sku.resource(),
                  sku.resource().format(sku.perGpu()),
                  sku.limitingNode()));
    }
  }
}
