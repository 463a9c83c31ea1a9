package dev.berth.topology;

import java.util.List;
import java.util.Map;

/** What a tenant asks for, before it is checked: counts by type path, and pinned ids. */
record TenantSpec(String name, List<Map.Entry<String, Integer>> quotas, List<String> pins) {}
